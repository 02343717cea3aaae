//! Point-to-point messages, requests and sessions.

cases! {
    testall_succeeds_when_all_went_well: "on 1 ./testall_success";
}
