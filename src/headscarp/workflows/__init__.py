"""The jobs that the commands do, each a short walk through the pipeline."""
