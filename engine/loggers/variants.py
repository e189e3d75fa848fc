"""What the study “L²” (Forests 16(6), 895, 2025) sets beside its two networks, under its own labels."""

from __future__ import annotations

from typing import Any, NamedTuple


class Ablation(NamedTuple):
    label: str
    meaning: str
    settings: dict[str, Any]  # those that differ from the whole network's


# Its Tables 1 and 2
FILL_ABLATIONS = {
    "no_lrtc": Ablation("+0Lr", "interpolation in place of LRTC-TNN", {"lrtc": False}),
    "no_convolution": Ablation("+0C", "no convolution", {"convolutions": 0}),
    "one_convolution": Ablation("+1C", "one convolution", {"convolutions": 1}),
    "three_convolutions": Ablation("+3C", "three convolutions", {"convolutions": 3}),
    "one_lstm": Ablation("+1L", "one LSTM layer", {"lstm_layers": 1}),
    "three_lstms": Ablation("+3L", "three LSTM layers", {"lstm_layers": 3}),
    "no_attention": Ablation("+0A", "no self-attention", {"attention": False}),
    "l2": Ablation("L²", "the whole network", {}),
}
# Its Table 3. The layers after a plus sign are added to the baseline's one.
GROWTH_ABLATIONS = {
    "bl": Ablation(
        "BL",
        "one LSTM layer and no attention",
        {"lstm_layers": 1, "feature_attention": False, "temporal_attention": False},
    ),
    "bl_f": Ablation(
        "BL+F", "one layer and attention over the drivers", {"lstm_layers": 1, "temporal_attention": False}
    ),
    "bl_f_t": Ablation("BL+F+T", "one layer and both attentions", {"lstm_layers": 1}),
    "bl_f_t_2ls": Ablation("BL+F+T+2Ls", "three layers and both attentions", {"lstm_layers": 3}),
    "network": Ablation("ALL (L²)", "two layers and both attentions", {}),
}
# Its Tables 4 and 5
RIVAL_NETWORKS = {"bilstm_gru": "BiLSTM-GRU", "transformer": "Transformer"}
FILL_RIVALS = {"linear": "Lerp", "exponential": "ExpInterp", "knn": "KNN", "btmf": "BTMF", **RIVAL_NETWORKS}
# Its Table 6
GROWTH_RIVALS = {"rnn": "RNN", "arima_lstm": "ARIMA-LSTM", "bo_bilstm": "BO-BiLSTM", "informer": "Informer"}
