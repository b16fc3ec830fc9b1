extends Node2D
## A jetty at sunset. The fighters stand on y = 0.

const SKY: PackedColorArray = [Color("2a1f4f"), Color("2a1f4f"), Color("f2895c"), Color("f2895c")]
const HILLS: PackedColorArray = [Color("a8506b"), Color("70396a"), Color("432a5a")]


func _draw() -> void:
	draw_polygon(
		[Vector2(-640, -610), Vector2(640, -610), Vector2(640, -130), Vector2(-640, -130)], SKY
	)
	for ring: int in 4:
		draw_circle(Vector2(150, -290), 95 + ring * 26, Color("ffe2a0", 0.08 if ring else 1.0))
	for row: int in HILLS.size():
		var outline: PackedVector2Array = [Vector2(640, -100), Vector2(-640, -100)]
		for x: int in range(-640, 641, 20):
			var wave: float = sin(x / 170.0 + row * 2.4) * 36 + sin(x / 53.0 + row) * 11
			outline.append(Vector2(x, -245 + row * 44 + wave))
		draw_colored_polygon(outline, HILLS[row])
	draw_rect(Rect2(-640, -104, 1280, 80), Color("584277"))
	for glint: int in 7:
		var half: float = 80 - glint * 8 + sin(glint * 2.1) * 16
		draw_rect(Rect2(150 - half, -98 + glint * 10, half * 2, 3), Color("ffc98a", 0.7))
	draw_rect(Rect2(-640, -30, 1280, 150), Color("2b1d33"))
	for plank: int in range(-9, 10):
		draw_line(Vector2(plank * 75, -30), Vector2(plank * 115, 120), Color("1c1324"), 3)
	draw_line(Vector2(-640, -30), Vector2(640, -30), Color("c9705a"), 3)
