"""The whole product on one file: learn what normal is, run the rest, and name the incidents."""
