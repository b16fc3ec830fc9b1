// Shades each face by its direction, with a line at every metre, so it needs no light or normals.
shader_type spatial;
render_mode unshaded, cull_disabled;

uniform vec4 colour : source_color;
uniform float grid;

varying vec3 place;

void vertex() {
	place = VERTEX;
}

void fragment() {
	vec3 facing = normalize(cross(dFdx(VERTEX), dFdy(VERTEX)));
	facing *= -sign(dot(facing, VERTEX));
	vec3 normal = (INV_VIEW_MATRIX * vec4(facing, 0.0)).xyz;
	float light = 0.68 + 0.32 * dot(normal, normalize(vec3(0.35, 0.8, 0.5)));
	// Far faces are darker, so that a wall stands out from the one behind it.
	light *= mix(1.0, 1.25 - 0.7 * min(length(VERTEX) / 40.0, 1.0), step(0.01, grid));
	vec3 width = max(fwidth(place), 0.0001);
	vec3 lines = 1.0 - min(abs(fract(place + 0.5) - 0.5) / width, 1.0);
	lines *= step(abs(normal), vec3(0.8)) * clamp(1.0 - 3.0 * width, 0.0, 1.0);
	ALBEDO = colour.rgb * light * (1.0 - grid * max(lines.x, max(lines.y, lines.z)));
}
