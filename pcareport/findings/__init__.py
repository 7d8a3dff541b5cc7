"""From numbers to coded findings. Every threshold of judgement lives here; the prose does not."""
