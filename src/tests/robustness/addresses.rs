//! Tests of a server whose name has both an IPv4 and an IPv6 address.

use std::net::SocketAddr;

use super::*;
use crate::client::Trust;

#[tokio::test(start_paused = true)]
async fn a_client_gets_in_by_whichever_address_answers_and_hears_of_a_wrong_certificate() {
    let sim_server = sim_server("");
    let (silent, wrong): (SocketAddr, _) = ("[2001:db8::7]:7777".parse().unwrap(), Trust::fingerprint(&"0".repeat(64)));
    for (trust, is_silent_first, within_ms) in
        [(sim_server.trust.clone(), false, 100), (sim_server.trust.clone(), true, 350), (wrong.unwrap(), false, 2000)]
    {
        let mut routes =
            vec![(socket(&sim_server, "192.0.2.1"), SimServer::ADDRESS), (socket(&sim_server, "2001:db8::1"), silent)];
        routes.rotate_left(is_silent_first.into());
        let (mut client, network) =
            Client::without_thread(Join::new("localhost:7777", trust, "toy"), |_| Ok(Counter::default()));
        tokio::spawn(network.run_on(routes, Some(1)));
        pass_ms(within_ms).await;
        match client.update() {
            Status::Closed(goodbye) => {
                assert!(within_ms == 2000 && goodbye.reason.contains("certificate"), "{goodbye}")
            }
            status => assert!(within_ms < 2000 && *status == Status::Joined),
        }
    }
}
