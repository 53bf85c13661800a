"""Reading and writing the formats that teams have."""
