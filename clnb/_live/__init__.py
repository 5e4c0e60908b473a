"""Pictures that follow sliders and a clock."""
