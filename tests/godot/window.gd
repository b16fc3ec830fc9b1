extends "check.gd"
## The base of the checks that have a window. Their key and mouse events come from the X server.
##
## The first argument is the folder for screenshots.


func send(command: String) -> void:
	expect(OS.execute("xdotool", command.split(" ")) == 0, "xdotool " + command)
	await wait(0.15)
	await process_frame


func focus() -> void:
	await wait(0.5)
	await send(
		"windowfocus %d" % DisplayServer.window_get_native_handle(DisplayServer.WINDOW_HANDLE)
	)


func click(control: Control) -> void:
	var at: Vector2 = root.get_final_transform() * control.get_global_rect().get_center()
	await send("mousemove %d %d" % [at.x + root.position.x, at.y + root.position.y])
	await send("click 1")


func screenshot(file: String) -> void:
	await RenderingServer.frame_post_draw
	var image: Image = root.get_texture().get_image()
	var colours: Dictionary = {}
	for y: int in range(0, image.get_height(), 4):
		for x: int in range(0, image.get_width(), 4):
			colours[image.get_pixel(x, y)] = true
	expect(colours.size() > 40, "a picture in " + file)
	expect(image.save_png(arguments[0].path_join(file + ".png")) == OK, "a saved screenshot")
