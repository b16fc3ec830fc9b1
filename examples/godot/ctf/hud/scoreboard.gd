extends PanelContainer

const Teams := preload("../teams.gd")
const HEADINGS: PackedStringArray = ["Score", "Kills", "Deaths", "Captures", "Returns", "Ping"]

var _cells: int = 0

@onready var _grid: GridContainer = $Grid


func fill(board: TickbackScoreboard, my_id: int) -> void:
	_grid.columns = HEADINGS.size() + 1
	_cells = 0
	board.rows.sort_custom(func(a: TickbackRow, b: TickbackRow) -> bool: return a.score > b.score)
	for team: int in board.team_scores.size():
		var title: String = "%s team: %d" % [Teams.NAMES[team], board.team_scores[team]]
		_add_row([title] + Array(HEADINGS), Teams.COLOURS[team])
		for row: TickbackRow in board.rows:
			if row.player.team == team:
				_add_row(_figures(row), Color.GOLD if row.player.id == my_id else Color.WHITE)
	while _grid.get_child_count() > _cells:
		_grid.get_child(-1).free()


func _figures(row: TickbackRow) -> Array:
	var ping: String = "bot" if row.player.is_bot else str(row.round_trip_ms)
	var flags: Array = [row.stats.get("captures", 0), row.stats.get("returns", 0)]
	return [row.player.name, row.score, row.kills, row.deaths] + flags + [ping]


func _add_row(values: Array, colour: Color) -> void:
	for column: int in values.size():
		if _cells == _grid.get_child_count():
			_grid.add_child(Label.new())
		var cell: Label = _grid.get_child(_cells)
		cell.text = str(values[column])
		cell.self_modulate = colour
		cell.horizontal_alignment = (
			HORIZONTAL_ALIGNMENT_RIGHT if column else HORIZONTAL_ALIGNMENT_LEFT
		)
		_cells += 1
