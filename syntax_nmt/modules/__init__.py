"""The neural building blocks. They need torch only."""
