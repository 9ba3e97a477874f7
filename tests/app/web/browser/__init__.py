"""The page in real Chromium. This is a package so that its tests share one browser."""
