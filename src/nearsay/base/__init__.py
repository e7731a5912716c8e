"""What every layer stands on: errors, threads and memory, and the kernel toolkit."""
