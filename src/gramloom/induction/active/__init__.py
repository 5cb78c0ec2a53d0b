"""Active learning of a syntax over tokens: one hypothesis, grown and repaired by membership queries."""
