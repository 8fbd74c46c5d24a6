"""What each address answers, and the gateway that every request passes."""
