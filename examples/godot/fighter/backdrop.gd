extends Node2D
## Draws the fighter sample's background, which is a jetty at sunset.
##
## Coordinates are in pixels. The origin is the middle of the ground on which the fighters stand.

## The colours of the sky's corners, clockwise from the top left.
const SKY_COLOURS: PackedColorArray = [
	Color("2a1f4f"), Color("2a1f4f"), Color("f2895c"), Color("f2895c")
]
## The colour of each row of hills, from the farthest to the nearest.
const HILL_COLOURS: PackedColorArray = [Color("a8506b"), Color("70396a"), Color("432a5a")]


func _draw() -> void:
	_draw_sky()
	_draw_hills()
	_draw_water()
	_draw_jetty()


# Draws the sky's gradient, and the sun with its halo.
func _draw_sky() -> void:
	draw_polygon(
		[Vector2(-640, -610), Vector2(640, -610), Vector2(640, -130), Vector2(-640, -130)],
		SKY_COLOURS
	)
	for ring: int in 4:
		draw_circle(Vector2(150, -290), 95 + ring * 26, Color("ffe2a0", 0.08 if ring else 1.0))


func _draw_hills() -> void:
	for row: int in HILL_COLOURS.size():
		var outline: PackedVector2Array = [Vector2(640, -100), Vector2(-640, -100)]
		for x: int in range(-640, 641, 20):
			var wave: float = sin(x / 170.0 + row * 2.4) * 36 + sin(x / 53.0 + row) * 11
			outline.append(Vector2(x, -245 + row * 44 + wave))
		draw_colored_polygon(outline, HILL_COLOURS[row])


# Draws the water, and the sun's reflection in the water.
func _draw_water() -> void:
	draw_rect(Rect2(-640, -104, 1280, 80), Color("584277"))
	for glint: int in 7:
		var half_width: float = 80 - glint * 8 + sin(glint * 2.1) * 16
		draw_rect(
			Rect2(150 - half_width, -98 + glint * 10, half_width * 2, 3), Color("ffc98a", 0.7)
		)


func _draw_jetty() -> void:
	draw_rect(Rect2(-640, -30, 1280, 150), Color("2b1d33"))
	for plank: int in range(-9, 10):
		draw_line(Vector2(plank * 75, -30), Vector2(plank * 115, 120), Color("1c1324"), 3)
	draw_line(Vector2(-640, -30), Vector2(640, -30), Color("c9705a"), 3)
