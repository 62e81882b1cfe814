"""Jobs in progress, the metrics that they record, and runs that were saved."""
