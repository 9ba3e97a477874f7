"""Why a player loses: each decision, judged by what the player could see and remember."""
