//! OpenShift's real client and real deployer, against our resources.

mod deployer;
mod verbs;
