"""What runs the network for a reader: ONNX Runtime on a CPU, or PyTorch."""
