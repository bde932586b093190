"""What the tools that drive a running lab have in common."""
