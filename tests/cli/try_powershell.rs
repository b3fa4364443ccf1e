//! `try` on PowerShell.
