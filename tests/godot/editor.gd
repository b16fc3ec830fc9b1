@tool
extends EditorPlugin
## Presses the Bake Level button in the real editor, and opens a node's help.


func _enter_tree() -> void:
	while not EditorInterface.get_edited_scene_root():
		await get_tree().process_frame
	await get_tree().create_timer(2).timeout
	for button: Button in get_tree().root.find_children("*", "Button", true, false):
		if button.text == "Bake Level":
			button.pressed.emit()
			await button.get_child(0).about_to_popup
			await _screenshot("editor-baked")
			button.get_child(0).hide()
			if button.get_child(0).dialog_text.begins_with("Baked") and await _has_help():
				print("\nthe check is done")
			break
	get_tree().quit()


func _has_help() -> bool:
	for attempt: int in 30:
		EditorInterface.get_script_editor().goto_help("class_name:TickbackClient")
		await get_tree().create_timer(1).timeout
		for page: RichTextLabel in get_tree().root.find_children("*", "RichTextLabel", true, false):
			if "It predicts the local player" in page.get_parsed_text():
				await _screenshot("editor-help")
				return true
	return false


func _screenshot(file: String) -> void:
	await get_tree().create_timer(1).timeout
	var path: String = OS.get_cmdline_user_args()[0].path_join(file + ".png")
	get_viewport().get_texture().get_image().save_png(path)
