"""Our own work on several cores or machines."""
