extends PanelContainer
## The scoreboard of the capture the flag sample, which lists each team's players in a grid.
##
## The HUD calls [method show_scores] in every frame in which the scoreboard is visible. The grid's
## labels are reused from one frame to the next.

const Teams := preload("../teams.gd")
## The headings of the columns that follow the player's name.
const HEADINGS: PackedStringArray = ["Score", "Kills", "Deaths", "Captures", "Returns", "Ping"]

# The number of the grid's labels that the current call to show_scores() has filled.
var _used_cell_count: int = 0

@onready var _grid: GridContainer = $Grid


## Fills the grid from [param board], with each team's highest score first. The row of the player
## [param my_id] is highlighted.
func show_scores(board: TickbackScoreboard, my_id: int) -> void:
	_grid.columns = HEADINGS.size() + 1
	_used_cell_count = 0
	board.rows.sort_custom(func(a: TickbackRow, b: TickbackRow) -> bool: return a.score > b.score)
	for team: int in board.team_scores.size():
		var title: String = "%s team: %d" % [Teams.NAMES[team], board.team_scores[team]]
		_add_row([title] + Array(HEADINGS), Teams.COLOURS[team])
		for row: TickbackRow in board.rows:
			if row.player.team == team:
				_add_row(
					_get_row_values(row), Color.GOLD if row.player.id == my_id else Color.WHITE
				)
	while _grid.get_child_count() > _used_cell_count:
		_grid.get_child(-1).free()


# Returns the player's name, followed by one value for each heading.
func _get_row_values(row: TickbackRow) -> Array:
	var ping: String = "bot" if row.player.is_bot else str(row.round_trip_ms)
	var flag_stats: Array = [row.stats.get("captures", 0), row.stats.get("returns", 0)]
	return [row.player.name, row.score, row.kills, row.deaths] + flag_stats + [ping]


# Writes `values` into the grid's next row, and adds labels if the grid has too few.
func _add_row(values: Array, colour: Color) -> void:
	for column: int in values.size():
		if _used_cell_count == _grid.get_child_count():
			_grid.add_child(Label.new())
		var cell: Label = _grid.get_child(_used_cell_count)
		cell.text = str(values[column])
		cell.self_modulate = colour
		cell.horizontal_alignment = (
			HORIZONTAL_ALIGNMENT_RIGHT if column else HORIZONTAL_ALIGNMENT_LEFT
		)
		_used_cell_count += 1
