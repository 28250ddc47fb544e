"""What a screen says about the CLI in it. Pure: a capture and a profile in, a verdict out."""
