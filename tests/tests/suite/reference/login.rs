use bw_runtime::login::{LoginParams, LoginReply, cuckoo};
use bw_runtime::mercury::Messages;
use bw_runtime::stream::{Decode, Encode};
use bw_tests::json::{Expect, vectors};
use bw_tests::recording::Recording;

#[test]
fn parameters_and_replies_are_written_back_to_the_byte() {
    let mut requests = 0;
    let mut replies = 0;
    for recording in
        Recording::all().iter().filter(|it| it.has_login() && it.session["transport"] == "udp")
    {
        for datagram in recording.datagrams.iter().filter(|it| it["peer"] == "loginapp") {
            if let Some(bytes) = datagram.get("login_params").map(Expect::bytes) {
                let params = LoginParams::from_bytes(&bytes).unwrap();
                assert_eq!(params.password, recording.session["password"].text());
                assert_eq!(params.to_bytes().unwrap(), bytes);
                requests += 1;
            } else if datagram["direction"] == "s2c" {
                let mut bytes = datagram["hex"].bytes();
                let message =
                    Messages::off_channel(&mut bytes).unwrap().next(|_| None).unwrap().unwrap();
                let answer = message.as_reply().unwrap().1;
                let cipher = recording.cipher();
                let reply = LoginReply::decode(answer, Some(&cipher)).unwrap();
                assert_eq!(reply.encode(Some(&cipher)).unwrap(), answer, "{}", recording.name());
                replies += 1;
            }
        }
    }
    assert!(requests > 0 && replies > 0);
}

#[test]
fn cuckoo_solutions_get_the_same_verdict() {
    let vectors = vectors("crypto.json");
    for case in vectors["cuckooVerified"].cases().iter().chain(vectors["cuckooSolved"].cases()) {
        let is_valid = cuckoo::verify(&case["challenge"].bytes(), &case["response"].bytes());
        assert_eq!(is_valid, case["accepted"] != false, "{}", case["about"]);
    }
}

#[test]
fn the_cuckoo_solver_finds_what_the_original_found() {
    let vectors = vectors("crypto.json");
    // Each key tried is a million hashes, so those that took many are left to the verifier.
    let quick = vectors["cuckooSolved"]
        .cases()
        .iter()
        .filter(|it| it["key"].text().len() == it["prefix"].text().len() + 1);
    let quick = Vec::from_iter(quick);
    assert!(quick.len() >= 2);
    for case in quick {
        let challenge = cuckoo::challenge(case["prefix"].text(), case["maxNonce"].int());
        assert_eq!(challenge, case["challenge"].bytes());
        assert_eq!(
            cuckoo::solve(&challenge, &Default::default()).unwrap(),
            case["response"].bytes()
        );
    }
}
