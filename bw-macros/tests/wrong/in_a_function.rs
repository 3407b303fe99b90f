fn main() {
    bw_runtime::bw_entities!("unknown-type");

    use types::Item;
    impl AvatarStub for Item {}
    let _: Avatar = avatar::Avatar::default();
}
