/// A player with the default settings at `feet_mm`. Each call takes one step, and returns where it is.
pub fn walker(level: Arc<crate::geometry::Level>, feet_mm: [i32; 3]) -> impl FnMut([i8; 2], bool) -> [i32; 3] {
    let terms = serde_json::json!({"max_players": 1, "settings": {}, "props": [], "objective": null});
    let rules = Rules::new(serde_json::from_value(terms).unwrap(), level, None).unwrap();
    let mut avatar = avatar::Avatar::at(feet_mm);
    move |walk, jump| {
        let intent = wire::Intent { walk, buttons: Buttons::JUMP.when(jump), ..Default::default() };
        avatar.step(avatar::Surroundings { rules: &rules, runs: &[] }, avatar.tick + 1, &intent, None);
        avatar.state.position_mm
    }
}
