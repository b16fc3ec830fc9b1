extends Node3D
## Something that the spawner makes and places. It has only to look right.

const Teams := preload("../teams.gd")

@onready var client: TickbackClient = get_parent().client
