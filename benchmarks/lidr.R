# Times lidR: Rscript lidr.R metrics|ground INPUT OUTPUT. Prints the seconds, reading and writing included.
suppressMessages(library(lidR))
options(lidR.progress = FALSE)
set_lidr_threads(0)
arguments <- commandArgs(trailingOnly = TRUE)
start <- Sys.time()
if (arguments[1] == "metrics") {
  cloud <- readLAS(arguments[2], select = "xyzi")
  metrics <- pixel_metrics(cloud, ~c(stdmetrics_z(Z), stdmetrics_i(Intensity, Z)), 20)
  terra::writeRaster(metrics, arguments[3], overwrite = TRUE, gdal = "COMPRESS=NONE")
} else {
  filter <- if (arguments[1] == "ground") pmf(seq(3, 12, 3), seq(0.1, 1.5, length.out = 4)) else pmf(5, 3)
  writeLAS(classify_ground(readLAS(arguments[2]), filter), arguments[3])
}
cat("\n", as.numeric(Sys.time() - start, units = "secs"))
