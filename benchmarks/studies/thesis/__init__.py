"""The experiments of the SurpriseLSTM thesis (Lissenko 2025), for any model."""
