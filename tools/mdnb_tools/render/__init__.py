"""The seeded generator of GlassRooms. Only `tracing` needs Mitsuba."""
