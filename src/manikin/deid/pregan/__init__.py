"""PrEGAN (Ahmed et al.): one generator of masks for images and text, two discriminators."""
