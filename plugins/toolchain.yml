# The compiler that builds the built-ins. Its version is part of their bytes: after a change, run ./build.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
