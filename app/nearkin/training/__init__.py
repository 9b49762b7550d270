"""From a data set to a model: choice by cross-validation, distance learning and scores."""
