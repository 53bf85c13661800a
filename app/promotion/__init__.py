"""Which predictions are served: promotion, rollback and pinning."""
