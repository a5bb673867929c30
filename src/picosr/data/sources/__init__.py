"""What real pictures have been through: other filters, blur, sharpening, noise and codecs."""
