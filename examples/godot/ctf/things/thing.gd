extends Node3D
## The base script of the soldier, flag and pickup scenes, which the [TickbackSpawner] instantiates.
##
## The spawner positions each node and calls its [code]_tickback_update()[/code]. The server runs
## all the game logic, so these scripts only control appearance.

const Teams := preload("../teams.gd")

## The client of the spawner, which is this node's parent.
@onready var client: TickbackClient = get_parent().client
