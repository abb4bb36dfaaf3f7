"""How variants are shown and stored. `report.registry` says what each module provides."""
