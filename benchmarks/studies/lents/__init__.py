"""LeNTS, and the recurrent key finder that grew out of it. See docs/studies/key.md."""
