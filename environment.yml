# What QGIS itself ships on users' machines. pip adds requirements-dev.txt: see scripts/in-env.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - qgis=3.44
  - libblas=*=*openblas  # MKL keeps libqgis_analysis from loading
  - pytorch-cpu  # optional for users
  - pip
