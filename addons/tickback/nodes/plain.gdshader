// Draws the add-on's placeholder shapes and level view. Each face is shaded by the direction that
// it faces, so the mesh needs no normals and the scene needs no lights.
shader_type spatial;
render_mode unshaded, cull_disabled;

uniform vec4 colour : source_color;
// The darkness of the grid lines at every metre, from 0 (no lines) to 1.
uniform float grid;

varying vec3 local_position;

void vertex() {
	local_position = VERTEX;
}

void fragment() {
	// Derive the face's normal from screen-space derivatives, and point the normal at the camera.
	vec3 view_normal = normalize(cross(dFdx(VERTEX), dFdy(VERTEX)));
	view_normal *= -sign(dot(view_normal, VERTEX));
	vec3 world_normal = (INV_VIEW_MATRIX * vec4(view_normal, 0.0)).xyz;
	float light = 0.68 + 0.32 * dot(world_normal, normalize(vec3(0.35, 0.8, 0.5)));
	// With a grid, distant faces are darker, so that a wall stands out from the wall behind.
	light *= mix(1.0, 1.25 - 0.7 * min(length(VERTEX) / 40.0, 1.0), step(0.01, grid));
	vec3 pixel_size = max(fwidth(local_position), 0.0001);
	vec3 lines = 1.0 - min(abs(fract(local_position + 0.5) - 0.5) / pixel_size, 1.0);
	// Drop the lines of the axis that the face points along, and fade lines too fine to draw.
	lines *= step(abs(world_normal), vec3(0.8)) * clamp(1.0 - 3.0 * pixel_size, 0.0, 1.0);
	ALBEDO = colour.rgb * light * (1.0 - grid * max(lines.x, max(lines.y, lines.z)));
}
