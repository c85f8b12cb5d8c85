"""The FLIR Lepton 2.x and 3.x, over SPI and I2C."""
