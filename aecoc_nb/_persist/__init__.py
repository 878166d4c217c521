"""How models are stored: tagged records, migrations, and the model file."""
