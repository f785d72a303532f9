"""What the figures show: real differences, the winner, the gate, and where the leader loses."""
