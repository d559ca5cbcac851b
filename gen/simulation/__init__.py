"""What runs generated code: linked images, the contract of a platform, and the emulator."""
