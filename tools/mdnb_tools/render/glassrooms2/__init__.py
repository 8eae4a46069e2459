"""GlassRooms 2: furnished scenes with ten kinds of glass, their twins, and traps with none."""
