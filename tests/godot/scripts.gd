extends "check.gd"
## Checks that every script in the project compiles, and reports the number of scripts.
##
## The check's runner has set the project to treat an untyped declaration as an error.

var _compiled_count: int = 0


func _run() -> void:
	_compile_folder("res://")
	figure("scripts", _compiled_count)


# Loads every script in `folder` and its subfolders, except for hidden folders.
func _compile_folder(folder: String) -> void:
	for file: String in DirAccess.get_files_at(folder):
		if file.get_extension() == "gd":
			_compiled_count += int(load(folder.path_join(file)) != null)
	for child: String in DirAccess.get_directories_at(folder):
		if not child.begins_with("."):
			_compile_folder(folder.path_join(child))
