"""Cell graphs for other programs and libraries, and back."""
