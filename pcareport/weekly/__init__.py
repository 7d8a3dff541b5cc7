"""The unattended job: its file, its weeks, what it has sent, and mail delivery."""
