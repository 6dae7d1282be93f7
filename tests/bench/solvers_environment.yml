# The Python of the solvers that `./run bench solvers` compares with. adelie needs NumPy 1, which has
# no build for a later one.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip=26
