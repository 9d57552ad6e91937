# The browser that opens the test runner's HTML report in the tests. `./dev setup` installs it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - firefox=157.0
  - geckodriver=0.37.1
  - gtk3
  - alsa-lib
  - dbus
  - xorg-libxtst
  - fonts-conda-forge
